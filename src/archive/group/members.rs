//! The files of a group, and the paths and folders that depend on how the user named them.

use std::path::is_separator;

use crate::archive::FileNo;
use crate::input::InputFile;
use crate::session::{Name, position_type};

position_type!(
    /// A file's position in its group.
    MemberNo of FileNo
);

#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub files: &'a [InputFile],
    /// In the order of their paths, and never empty.
    pub members: &'a [FileNo],
}

impl<'a> Members<'a> {
    pub fn file(self, member: MemberNo) -> FileNo {
        self.members[member]
    }

    pub fn iter(self) -> impl Iterator<Item = &'a InputFile> {
        self.members.iter().map(|file| &self.files[*file])
    }

    /// The deepest folder that holds all members, with its closing separator.
    pub fn root(self) -> String {
        let [first, last] = [0, self.members.len() - 1].map(|at| self.files[self.members[at]].path.to_string_lossy());
        let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
        let end =
            first.as_bytes()[..shared].iter().rposition(|byte| is_separator(char::from(*byte))).map_or(0, |at| at + 1);
        first[..end].to_owned()
    }

    /// The path that messages show, for one that is relative to the root.
    pub fn whole_path(self, relative: &str) -> Name {
        (self.root() + relative).into()
    }

    /// What a record holds in place of a text's folder. `in_tar` is the text's folder inside a tar file, which counts
    /// if the file itself is in none.
    pub fn placeholder(member: MemberNo, in_tar: Option<&str>) -> Name {
        format!("{}/{}", member.position(), in_tar.unwrap_or_default()).into()
    }

    /// The folder that a placeholder stands for in this run.
    pub fn folder(self, placeholder: &Option<Name>) -> Option<Name> {
        let (member, in_tar) = placeholder.as_deref()?.split_once('/')?;
        let file = &self.files[self.file(MemberNo::at(member.parse().ok()?))];
        file.folder.clone().or_else(|| (!in_tar.is_empty()).then(|| in_tar.into()))
    }
}
