//! Which components of one flow could wait for each other's locks.
//!
//! A flow does its database work one step at a time. So a query or a load that stays open between
//! steps, and holds a lock that another component needs, would hang it for ever.

use std::sync::{Arc, Mutex};

use mssql::Target;

use host::lock;

/// What a component does to its database while rows flow.
pub enum Access {
    /// It runs this query.
    Reads(String),
    /// It fills this table.
    Fills(String),
    Any,
}

#[derive(Clone, Default)]
pub struct Company(Arc<Mutex<Vec<(String, Access)>>>);

/// One component's place in a company.
pub(super) struct Member(Company, usize);

impl Company {
    pub(super) fn admit(&self, target: &Target, access: Access) -> Member {
        let mut members = lock(&self.0);
        members.push((target.to_string().to_lowercase(), access));
        Member(self.clone(), members.len() - 1)
    }
}

impl Member {
    /// Every component must have been opened.
    pub fn is_in_the_way(&self) -> bool {
        let members = lock(&self.0.0);
        let (database, access) = &members[self.1];
        let mut others = (0..).zip(members.iter()).filter(|(at, _)| *at != self.1);
        others.any(|(_, other)| other.0 == *database && access.may_block(&other.1))
    }
}

impl Access {
    fn may_block(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reads(_), Self::Reads(_)) => false,
            (Self::Reads(query), Self::Fills(table)) | (Self::Fills(table), Self::Reads(query)) => {
                let name = table.rsplit('.').next().unwrap_or(table);
                let name = name.trim_matches(['[', ']', '"', ' ']).to_lowercase();
                query.to_lowercase().contains(&name)
            }
            // Foreign keys and triggers tie tables together.
            _ => true,
        }
    }
}
