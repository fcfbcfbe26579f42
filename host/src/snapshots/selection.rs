//! The paths that a save was asked for, as a tree.

use std::{collections::BTreeMap, io};

use super::{
    tree::{self, Reach},
    walk,
};

#[derive(Default)]
pub struct Selection {
    /// None for a folder that only lies on the way.
    pub reach: Option<Reach>,
    pub children: BTreeMap<Vec<u8>, Selection>,
}

impl Selection {
    /// The empty path is the project.
    pub fn add(&mut self, path: &[u8], reach: Reach) -> io::Result<()> {
        let (mut place, mut walked) = (self, Vec::new());
        for name in path.split(|byte| *byte == b'/').filter(|_| !path.is_empty()) {
            tree::require_depth(&walked)?;
            walked = tree::join(&walked, name);
            if !tree::is_name(name) || walk::is_protected(&walked) {
                return Err(walk::at(path, io::Error::other("it is not one of the project's files")));
            }
            place = place.children.entry(name.to_owned()).or_default();
        }
        place.reach = Some(reach);
        Ok(())
    }
}
