//! Discrete-event simulation with async processes in virtual time.
