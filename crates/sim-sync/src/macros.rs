//! What all handles, and all waits without options, have in common.

/// Gives a handle `Clone`, `Debug` and `Instrumented`, with no bound on its type parameters.
macro_rules! handle {
    ($name:ident $(<$($param:ident),*>)?, |$this:ident| $instrument:expr) => {
        impl$(<$($param),*>)? Clone for $name$(<$($param),*>)? {
            #[inline]
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl$(<$($param),*>)? sim_core::Instrumented for $name$(<$($param),*>)? {
            #[inline]
            fn instrument(&self) -> &sim_core::Instrument {
                let $this = &self.0;
                $instrument
            }
        }

        impl$(<$($param),*>)? std::fmt::Debug for $name$(<$($param),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(sim_core::Instrumented::instrument(self), f)
            }
        }
    };
}

/// Defines a future that wraps a `Wait`, so that the primitive's rules stay private.
macro_rules! awaitable {
    (
        $(#[$doc:meta])*
        $name:ident<$life:lifetime $(, $param:ident)*>($primitive:ty) -> $output:ty
        $(where $($bounds:tt)*)?
    ) => {
        $(#[$doc])*
        #[must_use = "a wait does nothing unless it is awaited"]
        pub struct $name<$life $(, $param)*>(sim_core::Wait<$primitive>) $(where $($bounds)*)?;

        impl<$life $(, $param)*> $name<$life $(, $param)*> $(where $($bounds)*)? {
            /// Ranks this wait in its line: a smaller priority goes first.
            #[inline]
            pub fn priority(mut self, priority: i32) -> Self {
                self.0.set_priority(priority);
                self
            }
        }

        impl<$life $(, $param)*> Future for $name<$life $(, $param)*> $(where $($bounds)*)? {
            type Output = $output;

            #[inline(always)]
            fn poll(
                mut self: std::pin::Pin<&mut Self>,
                cx: &mut std::task::Context<'_>,
            ) -> std::task::Poll<$output> {
                std::pin::Pin::new(&mut self.0).poll(cx)
            }
        }

        impl<$life $(, $param)*> std::fmt::Debug for $name<$life $(, $param)*> $(where $($bounds)*)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

/// Wraps a doc example's lines in a run.
macro_rules! example {
    ($($line:literal)*) => {
        concat!(
            "```\n# use {sim_core::*, sim_sync::*};\n",
            "# let mut reached_end = false;\n",
            "# Executor::new(Settings { until: Some(1e3), ..Settings::default() }, async {\n",
            $($line, "\n",)*
            "# reached_end = true;\n# }).unwrap().finish().unwrap();\n# assert!(reached_end);\n```",
        )
    };
}
