#![cfg(test)]

mod argument_limits;
mod endpoints;
mod gist;
mod grants;
mod limits_table;
mod names;
mod narrowing;
mod prompts;
mod stored_actions;
mod support;
mod trust;
