//! What the shell's classes forward to. Each method gives an [`crate::task::Answer`].

mod account;
mod binding;
mod entrypoint;
