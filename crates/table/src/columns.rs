//! Columns that a command knows by their roles, and a user may have named otherwise.

use crate::{Error, Table};
use std::io::Read;

/// The heading of each role's column.
#[derive(Clone, Debug)]
pub struct Columns(Vec<(&'static str, Option<String>)>);

impl Columns {
    /// Each role is its own heading, unless one of the `renames` says `role=heading`. With no
    /// heading, the role has no column.
    pub fn new(roles: &[&'static str], renames: &[String]) -> Result<Self, String> {
        let mut columns: Vec<_> = roles.iter().map(|&role| (role, None)).collect();
        for rename in renames {
            let (role, heading) = rename.split_once('=').unwrap_or_default();
            let column = columns.iter_mut().find(|it| it.0.eq_ignore_ascii_case(role.trim()));
            let roles = roles.join(", ");
            let unknown = || format!("has `{rename}`, and needs ROLE=HEADING with one of {roles}");
            column.ok_or_else(unknown)?.1 = Some(heading.into());
        }
        Ok(Self(columns))
    }

    /// Reads a table as far as the row that has most of the headings.
    pub fn open<'a>(&self, name: &str, input: impl Read + 'a) -> Result<Table<'a>, Error> {
        let headings: Vec<_> = self.0.iter().map(|(role, _)| self.heading(role)).collect();
        Table::new(name, input, &headings)
    }

    /// The place of a role's column, which must be there.
    pub fn require(&self, table: &Table, role: &str) -> Result<usize, Error> {
        self.require_all(table, [role]).map(|[place]| place)
    }

    /// The same for several roles. The error names all that are missing.
    pub fn require_all<const N: usize>(
        &self,
        table: &Table,
        roles: [&str; N],
    ) -> Result<[usize; N], Error> {
        let is_missing = |role: &&&str| table.column(self.heading(role)).is_none();
        let hint = |error| {
            let missing = roles.iter().filter(is_missing).map(|role| format!("{role}=HEADING"));
            let missing: Vec<_> = missing.collect();
            let them = if missing.len() > 1 { "the missing ones" } else { "it" };
            Error(format!("{error}. Name {them} with --columns {}", missing.join(",")))
        };
        let mut places = [0; N];
        for (place, role) in places.iter_mut().zip(roles) {
            *place = table.require(self.heading(role)).map_err(hint)?;
        }
        Ok(places)
    }

    /// The place of a role's column, which may be missing unless the user has named it.
    pub fn find(&self, table: &Table, role: &str) -> Result<Option<usize>, Error> {
        match self.renamed(role) {
            None => Ok(table.column(role)),
            Some("") => Ok(None),
            Some(heading) => table.require(heading).map(Some),
        }
    }

    /// The same, for a column that must not be overlooked. One with a like heading is an error.
    pub fn find_surely(&self, table: &Table, role: &str) -> Result<Option<usize>, Error> {
        let is_like = |heading: &&String| heading.to_lowercase().contains(role);
        match (self.find(table, role)?, table.columns().iter().find(is_like)) {
            (None, Some(like)) if self.renamed(role).is_none() => Err(Error(format!(
                "{}: is `{like}` the column `{role}`? If so give --columns {role}=HEADING, and if \
                 not --columns {role}=",
                table.name()
            ))),
            (found, _) => Ok(found),
        }
    }

    fn heading<'a>(&'a self, role: &'a str) -> &'a str {
        self.renamed(role).unwrap_or(role)
    }

    fn renamed(&self, role: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| *known == role)?.1.as_deref()
    }
}
