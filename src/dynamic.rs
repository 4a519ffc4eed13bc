//! Subcommands that come from the list of workloads.

use clap::{ArgMatches, Args, Command, FromArgMatches};

/// A subcommand whose own subcommands come from the list of workloads.
pub struct Dynamic<T> {
    pub name: String,
    pub matches: ArgMatches,
    pub shared: T,
}

/// The options that every subcommand of a [`Dynamic`] command has.
pub trait Shared: Args + FromArgMatches {
    fn commands() -> Vec<Command>;
}

impl<T: Shared> FromArgMatches for Dynamic<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (name, matches) = matches
            .subcommand()
            .ok_or(clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(Dynamic {
            name: name.into(),
            matches: matches.clone(),
            shared: T::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl<T: Shared> clap::Subcommand for Dynamic<T> {
    fn augment_subcommands(command: Command) -> Command {
        // The shared options would bring their own doc comment as the description.
        let with_shared = |own: Command| {
            let about = own.get_about().cloned().unwrap_or_default();
            T::augment_args(own).about(about).long_about(None)
        };
        command.subcommands(T::commands().into_iter().map(with_shared))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        T::commands().iter().any(|command| command.get_name() == name)
    }
}
