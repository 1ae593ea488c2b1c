//! What the shell's classes forward to. Each method gives an [`crate::owner::Answer`].

mod account;
mod binding;
mod entrypoint;
mod parameters;
