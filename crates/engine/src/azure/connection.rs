//! The Azure Storage connection manager.

use std::path::PathBuf;

use lake::{Account, AccountError, Container};
use package::{AZURE_PROPERTIES, ConnectionManager};

use super::folder::within;
use crate::dataflow::RunContext;
use crate::paths::mapped;

pub const KIND: &str = "AzureStorage";

/// Where a blob or a folder of blobs is.
pub enum Place {
    Remote(Box<Container>),
    /// `PathMap` has a folder for its address, so the account is never asked.
    Mapped(PathBuf),
}

/// What can be known at planning. Parameters may still supply or replace every value.
pub fn check_manager(manager: &ConnectionManager) -> Result<(), String> {
    let ConnectionManager { kind, other, .. } = manager;
    if kind != KIND {
        return Err(blame(
            manager,
            format!("it is of the kind {kind}, not {KIND}"),
        ));
    }
    let attributes = other.attributes.iter().map(|(name, _)| name);
    let mut names = attributes.chain(other.children.iter().map(|child| &*child.name));
    match names.find(|name| AZURE_PROPERTIES.iter().all(|own| own.0 != *name)) {
        Some(name) => Err(blame(
            manager,
            format!("the property {name} is not supported"),
        )),
        None => Ok(()),
    }
}

/// An account needs no credential if `PathMap` has a folder for any of it.
pub fn validate(context: &dyn RunContext, slot: usize) -> Result<(), String> {
    let (manager, map) = (context.connection(slot)?, context.path_map());
    let account = [(read(&manager, Account::address)?, PathBuf::new())];
    match map.iter().any(|own| mapped(&account, &own.0).is_some()) {
        true => Ok(()),
        false => read(&manager, Account::new).map(drop),
    }
}

/// From parts that together make a path which starts with the container, to its place and its
/// name within the container. Either slash parts them.
pub fn locate(
    context: &dyn RunContext,
    slot: usize,
    parts: &[&str],
) -> Result<(Place, String), String> {
    let manager = &context.connection(slot)?;
    let steps = parts.iter().flat_map(|part| part.trim().split(['/', '\\']));
    let steps: Vec<_> = steps.filter(|step| !step.is_empty()).collect();
    if steps.iter().any(|step| matches!(*step, "." | "..")) {
        return Err(blame(manager, lake::Error::Name));
    }
    let (container, name) = steps.split_first().unwrap_or((&"", &[]));
    let address = format!("{}/{}", read(manager, Account::address)?, steps.join("/"));
    let place = match mapped(context.path_map(), &address) {
        // A share that is not mounted must not be taken for an empty container.
        Some((folder, _)) if !folder.is_dir() => {
            let folder = folder.display();
            return Err(format!(
                "PathMap puts \"{address}\" in \"{folder}\", which is not a folder; create it"
            ));
        }
        Some((folder, rest)) if rest.is_empty() => Place::Mapped(folder.to_owned()),
        Some((folder, rest)) => {
            Place::Mapped(within(folder, &rest.join("/")).map_err(|cause| blame(manager, cause))?)
        }
        None => {
            let container = Container::open(&read(manager, Account::new)?, container);
            Place::Remote(container.map_err(|cause| blame(manager, cause))?.into())
        }
    };
    Ok((place, name.join("/")))
}

fn read<T>(
    manager: &ConnectionManager,
    reader: impl Fn(&str, &[(&str, &str)]) -> Result<T, AccountError>,
) -> Result<T, String> {
    let value = |name: &str| {
        let given = manager.given.iter().rfind(|own| own.0 == name);
        let saved = || (manager.other.attributes.get(name)).or(manager.saved_secret(name));
        given.map(|own| &*own.1).or_else(saved)
    };
    let properties = AZURE_PROPERTIES.iter();
    let properties: Vec<_> = properties
        .filter_map(|&(name, _)| Some((name, value(name)?)))
        .collect();
    reader(&manager.connection_string, &properties).map_err(|cause| blame(manager, cause))
}

fn blame(manager: &ConnectionManager, cause: impl std::fmt::Display) -> String {
    format!("the connection manager \"{}\": {cause}", manager.name)
}
