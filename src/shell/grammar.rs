//! Flattens tree-sitter's tree into tokens.
//!
//! The tree hangs a redirection on a whole list, and the rest of a line under its here-document. In the order of the
//! text both fall into place.

use std::ops::Range;

use tree_sitter::{Node, TreeCursor};

use super::token::{Group, Part, Purpose, Token};
use super::{Joint, tree};

/// The tokens, and whether all of the text was understood.
pub fn tokens(text: &str) -> (Vec<Token>, bool) {
    let Some(tree) = tree::parse(text) else { return (Vec::new(), false) };
    let root = tree.root_node();
    let mut flattener = Flattener { text, cursor: root.walk(), next: Vec::new() };
    let (mut tokens, mut stack) = (Vec::new(), vec![Task::Visit(root, Place::Statement)]);
    while let Some(task) = stack.pop() {
        match task {
            Task::Emit(token) => tokens.push(token),
            Task::Visit(node, place) => {
                flattener.visit(node, place);
                stack.extend(flattener.next.drain(..).rev());
            }
        }
    }
    (tokens, !root.has_error())
}

enum Task<'t> {
    Emit(Token),
    Visit(Node<'t>, Place),
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Statement,
    Word,
    Quoted,
    /// Inside an expansion or arithmetic, where only substitutions matter.
    Expansion,
}

struct Flattener<'t> {
    text: &'t str,
    cursor: TreeCursor<'t>,
    /// What the node being visited turns into, in order.
    next: Vec<Task<'t>>,
}

impl<'t> Flattener<'t> {
    fn visit(&mut self, node: Node<'t>, place: Place) {
        let (kind, range) = (node.kind(), self.range(node));
        if range.is_empty() {
            return;
        }
        let children: Vec<Node<'t>> = node.children(&mut self.cursor).collect();
        match kind {
            "comment" => {}
            "command_substitution" | "process_substitution" => {
                let is_text = kind == "command_substitution" && place != Place::Expansion;
                self.group(if is_text { Group::Substitution } else { Group::Aside }, range, &children);
            }
            _ if place == Place::Expansion => self.visit_all(&children, place),
            "raw_string" => self.part(Part::SingleQuoted, range),
            "ansi_c_string" => self.part(Part::Escaped, range),
            "string" => self.string(range, &children),
            "translated_string" => self.visit_all(children.get(1..).unwrap_or_default(), Place::Word),
            "simple_expansion" | "expansion" => {
                self.part(Part::Variable { is_quoted: place == Place::Quoted }, range);
                self.visit_all(&children, Place::Expansion);
            }
            "arithmetic_expansion" | "array" => {
                self.part(Part::Unknown, range);
                self.visit_all(&children, Place::Expansion);
            }
            "file_redirect" | "herestring_redirect" => {
                let Some(operator) = children.iter().position(|child| !child.is_named()) else { return };
                self.emit(Token::Redirect(range.start..children[operator].end_byte()));
                self.words(children[operator].end_byte(), &children[operator + 1..]);
            }
            "heredoc_redirect" => self.document(range, &children),
            "variable_assignment" if place != Place::Statement => self.visit_all(&children, Place::Word),
            "command"
            | "declaration_command"
            | "unset_command"
            | "test_command"
            | "variable_assignment"
            | "variable_assignments" => {
                if place == Place::Statement {
                    self.emit(Token::Start(Purpose::Command));
                }
                match kind {
                    "test_command" => self.visit_all(&children, Place::Word),
                    _ => self.words(range.start, &children),
                }
            }
            "redirected_statement" => {
                if place == Place::Statement && node.child_by_field_name("body").is_none() {
                    self.emit(Token::Start(Purpose::Command));
                }
                self.visit_all(&children, place);
            }
            "for_statement" => self.for_loop(&children),
            "compound_statement" | "c_style_for_statement" if children.iter().any(|child| child.kind() == "((") => {
                self.emit(Token::Start(Purpose::Data));
                let body = node.child_by_field_name("body");
                self.visit_all(&children[..children.len() - usize::from(body.is_some())], Place::Expansion);
                self.visit_all(body.as_slice(), Place::Statement);
            }
            "subshell" | "function_definition" => self.group(Group::Subshell, range, &children),
            "compound_statement" | "if_statement" | "while_statement" | "case_statement" => {
                self.group(Group::Block, range, &children);
            }
            "case_item" => {
                self.emit(Token::Start(Purpose::Data));
                let body = children.iter().position(|child| child.kind() == ")").unwrap_or(0);
                self.visit_all(&children[..body], Place::Expansion);
                self.visit_all(&children[body..], Place::Statement);
            }
            _ if !children.is_empty() => self.visit_all(&children, place),
            _ if node.is_named() || place != Place::Statement => self.part(Part::Bare, range),
            "&&" => self.emit(Token::Join(Joint::And)),
            "||" => self.emit(Token::Join(Joint::Or)),
            "|" | "|&" => self.emit(Token::Join(Joint::Pipe)),
            ";" if self.text.as_bytes()[range.start] == b'|' => self.emit(Token::Join(Joint::Pipe)),
            ";" | "&" => self.emit(Token::Join(Joint::Sequence)),
            _ => {}
        }
    }

    /// The grammar counts the space before some tokens as theirs.
    fn range(&self, node: Node<'_>) -> Range<usize> {
        let text = self.text.get(node.byte_range()).unwrap_or_default();
        node.end_byte() - text.trim_ascii_start().len()..node.end_byte()
    }

    fn emit(&mut self, token: Token) {
        self.next.push(Task::Emit(token));
    }

    fn part(&mut self, part: Part, range: Range<usize>) {
        self.emit(Token::Part(part, range));
    }

    fn visit_all(&mut self, nodes: &[Node<'t>], place: Place) {
        self.next.extend(nodes.iter().map(|node| Task::Visit(*node, place)));
    }

    /// The words of a command, from `at` on. After a long pipeline the grammar may take the next lines for more words.
    fn words(&mut self, mut at: usize, nodes: &[Node<'t>]) {
        for node in nodes {
            let gap = self.text.get(at..self.range(*node).start).unwrap_or_default();
            if gap.split_inclusive('\n').any(|line| line.ends_with('\n') && !line.contains('\\')) {
                self.emit(Token::Start(Purpose::Command));
            }
            self.visit_all(&[*node], Place::Word);
            at = node.end_byte();
        }
    }

    fn group(&mut self, group: Group, range: Range<usize>, children: &[Node<'t>]) {
        self.emit(Token::Open(group, range));
        self.emit(Token::Start(Purpose::Data));
        self.visit_all(children, Place::Statement);
        self.emit(Token::Close);
    }

    fn for_loop(&mut self, children: &[Node<'t>]) {
        self.emit(Token::Start(Purpose::Loop));
        for child in children.iter().filter(|child| child.is_named()) {
            match child.kind() {
                "do_group" => self.group(Group::LoopBody, child.byte_range(), &[*child]),
                _ => self.visit_all(&[*child], Place::Word),
            }
        }
    }

    fn string(&mut self, range: Range<usize>, children: &[Node<'t>]) {
        let is_closed = children.len() > 1 && children.last().is_some_and(|it| it.kind() == "\"" && !it.is_missing());
        let inner = range.start + 1..range.end - usize::from(is_closed);
        self.part(Part::Mark, range.start..inner.start);
        self.interpolated(Part::DoubleQuoted, inner.clone(), children);
        self.part(Part::Mark, inner.end..range.end);
    }

    /// Text with expansions in it. The text is what lies between these, since the tree leaves out some white space.
    fn interpolated(&mut self, part: Part, range: Range<usize>, children: &[Node<'t>]) {
        let mut at = range.start;
        for child in children.iter().filter(|it| it.kind().ends_with("expansion") || it.kind().ends_with("tution")) {
            self.part(part, at..self.range(*child).start);
            self.visit_all(&[*child], Place::Quoted);
            at = child.end_byte();
        }
        self.part(part, at..range.end);
    }

    fn document(&mut self, range: Range<usize>, children: &[Node<'t>]) {
        let position = |kind| children.iter().position(|child| child.kind() == kind);
        let Some(start) = position("heredoc_start") else { return };
        let body = position("heredoc_body").filter(|body| *body > start).unwrap_or(children.len());
        self.emit(Token::Redirect(range.start..children[start].end_byte()));

        // The document is whole lines, of which the tree may leave out the first indentation.
        let bytes = self.text.as_bytes();
        let line_end = children[body - 1].end_byte().min(range.end);
        let first = memchr::memchr(b'\n', &bytes[line_end..range.end]).map_or(range.end, |at| line_end + at + 1);
        let end = position("heredoc_end").map_or(range.end, |end| children[end].start_byte()).clamp(first, range.end);
        let lines = first..end - bytes[first..end].iter().rev().take_while(|byte| **byte == b'\t').count();
        if bytes[children[start].byte_range()].iter().any(|byte| b"'\"\\".contains(byte)) {
            self.part(Part::Verbatim, lines);
        } else {
            let parts: Vec<_> = children.get(body).map_or(Vec::new(), |it| it.children(&mut self.cursor).collect());
            self.interpolated(Part::Document, lines, &parts);
        }
        self.visit_all(&children[start + 1..body], Place::Statement);
    }
}
