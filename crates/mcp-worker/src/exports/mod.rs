//! What the shell's classes forward to. Each method gives a [`crate::task::Task`].

mod account;
mod binding;
mod entrypoint;
