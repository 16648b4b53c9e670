//! The enums that travel in fields, each as a word.

/// Defines an enum with a word for each variant.
macro_rules! word_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// All of them, in order.
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            /// The word that a field holds.
            #[inline]
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            /// The value that `word` stands for.
            #[inline]
            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

word_enum! {
    /// How a span ended.
    Outcome {
        /// In the ordinary way: granted, taken, released or finished.
        Done = "done",
        /// A wait or stay was given up.
        Abandoned = "abandoned",
        /// A request found the line too long to join.
        Balked = "balked",
        /// A wait in several lines was served by another of them.
        Diverted = "diverted",
        /// Work that was sent back to its line got its units again.
        Resumed = "resumed",
        /// A lease was taken away, and not renewed.
        Preempted = "preempted",
        /// The thing that held a stay was freed.
        Discarded = "discarded",
        /// A process was aborted.
        Aborted = "aborted",
        /// It was still open when its run ended, or is a run that was dropped early.
        Unfinished = "unfinished",
        /// A run ended in an error.
        Failed = "failed",
    }
}

word_enum! {
    /// The role of a thing, which decides what is measured about it and how it is shown.
    Shape {
        /// Processes wait here.
        Line = "line",
        /// Processes wait for units and claim them.
        Resource = "resource",
        /// One class of the requests to the resource that is its parent.
        Class = "class",
        /// Items stay here.
        Store = "store",
        /// Processes stay here.
        Zone = "zone",
        /// It has one of its values at a time, and processes wait for some.
        State = "state",
        /// One value of the state that is its parent. The state stays here while it has it.
        Value = "value",
        /// One member of the resource that is its parent. It has one of its values at a time.
        Member = "member",
        /// The members of its parent that are claimed but do no work. Its amount is their number.
        Held = "held",
        /// The same for members that are not claimed, and cannot be.
        Unavailable = "unavailable",
        /// The members of its parent that are claimed, less those that are `Held`.
        Working = "working",
        /// The members of its parent that are neither claimed nor `Unavailable`.
        Idle = "idle",
        /// An amount, with a capacity.
        Stock = "stock",
        /// Observations.
        Tally = "tally",
        /// An amount.
        Gauge = "gauge",
        /// A count.
        Counter = "counter",
    }
}

word_enum! {
    /// A level that an instrument reports, rather than one that follows from its spans.
    Level {
        /// The amount in a gauge or stock, or how much of a zone's capacity is in use.
        Amount = "amount",
        /// The capacity that is in service.
        Capacity = "capacity",
        /// 1 while a resource is down, or how many members of a pool are.
        Down = "down",
        /// 1 for each resource or member, so that a name knows how many it has.
        Things = "things",
        /// How many members work on past the end of their own shifts.
        Overtime = "overtime",
    }
}

word_enum! {
    /// How the values of a measure are weighted, and in which unit they are.
    MeasureKind {
        /// Each value is weighted by the time for which it lasts.
        Level = "level",
        /// Each value is one length of model time.
        Durations = "durations",
        /// Each value is one observation of anything else.
        Observations = "observations",
    }
}

word_enum! {
    /// An instruction about how an instrument is measured.
    Control {
        /// Waits or stays of at most `value` are within the target.
        Target = "target",
        /// Claims can be stopped, so the time that they lose is measured.
        Interruptible = "interruptible",
        /// Clear what was gathered.
        Reset = "reset",
        /// Stop gathering.
        Disable = "disable",
        /// Gather again.
        Enable = "enable",
        /// Keep every value from now on.
        KeepHistory = "keep_history",
    }
}

word_enum! {
    /// Something amiss at the end of a run, the gravest first.
    NoticeKind {
        /// Every guard from some call was dropped as soon as it was made.
        DroppedAtOnce = "dropped_at_once",
        /// Processes wait for each other, while others kept the run busy.
        Deadlock = "deadlock",
        /// A request is larger than its resource's capacity.
        OverCapacity = "over_capacity",
        /// Processes still wait where no statistic shows it.
        StillWaiting = "still_waiting",
    }
}
