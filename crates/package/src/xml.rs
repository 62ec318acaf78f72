//! XML as a tree of bounded size. Names lose their prefixes: SSIS never uses one name in two
//! namespaces on an element.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Fault;

pub(crate) const MAX_DEPTH: usize = 128;
pub(crate) const MAX_NODES: usize = 4_000_000;
/// An element of four bytes can become hundreds in the model, and an executable thousands.
pub(crate) const MAX_ELEMENTS: usize = 500_000;
pub(crate) const MAX_EXECUTABLES: usize = 20_000;

/// The designer's layout, and the manifest's copy of what the packages themselves say.
const SKIPPED: [&str; 2] = ["DesignTimeProperties", "DeploymentInfo"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub name: String,
    pub attributes: Attributes,
    pub children: Vec<Element>,
    /// Empty when there are children.
    pub text: String,
}

/// The names share one allocation, since most of the time to read a package goes on allocating.
#[derive(Clone, Default)]
pub struct Attributes {
    names: String,
    values: Vec<(Range<usize>, String)>,
}

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(&self.values[self.place(name)?].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.values.iter()).map(|(name, value)| (&self.names[name.clone()], &**value))
    }

    fn place(&self, name: &str) -> Option<usize> {
        let is_it = |own: &Range<usize>| self.names.as_bytes()[own.clone()] == *name.as_bytes();
        self.values.iter().position(|(own, _)| is_it(own))
    }

    fn push(&mut self, name: &str, value: String) {
        let start = self.names.len();
        self.names.push_str(name);
        self.values.push((start..self.names.len(), value));
    }

    /// Takes them all with no room to spare, and keeps its own room for the next.
    fn hand_over(&mut self) -> Self {
        let names = self.names.clone();
        self.names.clear();
        let mut values = Vec::with_capacity(self.values.len());
        values.append(&mut self.values);
        Self { names, values }
    }
}

impl PartialEq for Attributes {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Attributes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

impl Element {
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(crate) fn parse(bytes: &[u8], expected: &'static str) -> Result<Self, Fault> {
        let root = read_tree(&decode(bytes)?)?;
        let encrypted = root.attributes.get("Encrypted").is_some()
            || root.name == "EncryptedData"
            || root.child("EncryptedData").is_some();
        if encrypted {
            return Err(Fault::Encrypted);
        }
        if root.name != expected {
            let found = root.name;
            return Err(Fault::WrongRoot { found, expected });
        }
        Ok(root)
    }

    pub(crate) fn new(name: &str, children: impl IntoIterator<Item = Element>) -> Self {
        Self {
            name: name.to_owned(),
            children: children.into_iter().collect(),
            ..Self::default()
        }
    }

    pub(crate) fn with(mut self, attribute: &str, value: &str) -> Self {
        self.attributes.push(attribute, value.to_owned());
        self
    }

    /// Removes an attribute, so that those left at the end are the ones nothing has read.
    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        let index = self.attributes.place(name)?;
        Some(self.attributes.values.remove(index).1)
    }

    pub(crate) fn take_text(&mut self, name: &str) -> String {
        self.take(name).unwrap_or_default()
    }

    pub(crate) fn take_required(&mut self, name: &str) -> Result<String, Fault> {
        self.take(name).ok_or_else(|| self.missing(name))
    }

    pub(crate) fn take_with<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        self.take(name)
            .map(|text| read(text.trim()).ok_or_else(|| self.invalid(name)))
            .transpose()
    }

    pub(crate) fn take_number<T: FromStr>(&mut self, name: &str, default: T) -> Result<T, Fault> {
        let number = self.take_with(name, |text| text.parse().ok())?;
        Ok(number.unwrap_or(default))
    }

    pub(crate) fn take_flag(&mut self, name: &str) -> Result<bool, Fault> {
        Ok(self.take_with(name, parse_flag)?.unwrap_or(false))
    }

    pub(crate) fn take_children(&mut self, name: &str) -> Vec<Element> {
        self.children
            .extract_if(.., |child| child.name == name)
            .collect()
    }

    pub(crate) fn take_child(&mut self, name: &str) -> Option<Element> {
        let index = self.children.iter().position(|child| child.name == name)?;
        Some(self.children.remove(index))
    }

    /// The content of `ObjectData`.
    pub(crate) fn take_data(&mut self) -> Option<Element> {
        self.take_child("ObjectData")?.children.into_iter().next()
    }

    /// Reads the members of a collection such as `Variables`, which may be absent.
    pub(crate) fn take_list<T>(
        &mut self,
        name: &str,
        read: impl FnMut(Element) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let lists = self.take_children(name).into_iter();
        lists.flat_map(|list| list.children).map(read).collect()
    }

    /// The child `<Property Name="...">`.
    pub(crate) fn property(&self, name: &str) -> Option<&Element> {
        self.children
            .iter()
            .find(|child| child.name == "Property" && child.attributes.get("Name") == Some(name))
    }

    /// The element's own name, which stays in place for the sake of error messages.
    pub(crate) fn label(&self) -> Option<&str> {
        ["ObjectName", "Name", "name"]
            .into_iter()
            .find_map(|name| self.attributes.get(name))
    }

    pub(crate) fn required_label(&self) -> Result<String, Fault> {
        let label = self.label().map(str::to_owned);
        label.ok_or_else(|| self.missing("name"))
    }

    pub(crate) fn missing(&self, property: &str) -> Fault {
        let (owner, property) = (self.describe(), property.to_owned());
        Fault::Missing { owner, property }
    }

    pub(crate) fn invalid(&self, property: &str) -> Fault {
        let (owner, property) = (self.describe(), property.to_owned());
        Fault::Invalid { owner, property }
    }

    fn describe(&self) -> String {
        match self.label() {
            Some(label) => format!("the {} \"{label}\"", self.name),
            None => format!("an element {}", self.name),
        }
    }
}

/// Reads a Boolean in any of the forms that packages use.
pub fn parse_flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "-1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, _, true) => Err(Fault::Encoding),
    }
}

fn read_tree(text: &str) -> Result<Element, Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut tree = Tree::default();
    loop {
        let start = reader.buffer_position() as usize;
        let ended = tree.read_event(&mut reader).map_err(|source| {
            let before = text.bytes().take(start);
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            Fault::Xml { line, source }
        })?;
        if tree.open.len() > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        if tree.nodes > MAX_NODES || tree.elements > MAX_ELEMENTS {
            return Err(Fault::TooManyNodes);
        }
        if tree.executables > MAX_EXECUTABLES {
            return Err(Fault::TooManyExecutables);
        }
        if ended {
            let whole = tree.open.is_empty() && tree.roots.len() == 1;
            return tree.roots.pop().filter(|_| whole).ok_or(Fault::Incomplete);
        }
    }
}

#[derive(Default)]
struct Tree {
    open: Vec<Element>,
    roots: Vec<Element>,
    /// Those of the tag that is being read.
    attributes: Attributes,
    /// That of the innermost element so far. Most turns out to be the space before a child.
    text: String,
    nodes: usize,
    elements: usize,
    executables: usize,
}

impl Tree {
    /// Returns whether the text has ended.
    fn read_event(&mut self, reader: &mut Reader<&[u8]>) -> quick_xml::Result<bool> {
        match reader.read_event()? {
            Event::Start(tag) if SKIPPED.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name())?;
            }
            Event::Start(tag) => self.open(&tag)?,
            Event::End(_) => self.close(),
            Event::Text(text) => self.append(|| text.xml10_content()),
            Event::CData(text) => self.append(|| text.xml10_content()),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                let text = unescape(&reference)?;
                self.append(|| text);
            }
            Event::Eof => return Ok(true),
            _ => {}
        }
        Ok(false)
    }

    fn open(&mut self, tag: &BytesStart) -> quick_xml::Result<()> {
        for attribute in tag.attributes().take(MAX_NODES) {
            let attribute = attribute?;
            self.nodes += 1;
            if attribute.key.as_namespace_binding().is_none() {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
                let name = attribute.key.local_name();
                self.attributes.push(name.as_ref(), value.into_owned());
            }
        }
        let list = self.open.last().map(|parent| parent.name.as_str());
        self.executables += usize::from(matches!(list, Some("Executables" | "EventHandlers")));
        self.elements += 1;
        self.nodes += 1;
        self.text.clear();
        self.open.push(Element {
            attributes: self.attributes.hand_over(),
            ..Element::new(tag.local_name().as_ref(), [])
        });
        Ok(())
    }

    fn close(&mut self) {
        let closed = self.open.pop().map(|element| Element {
            text: self.text.clone(),
            ..element
        });
        self.text.clear();
        match self.open.last_mut() {
            Some(parent) => parent.children.extend(closed),
            None => self.roots.extend(closed),
        }
    }

    fn append<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) {
        if (self.open.last()).is_some_and(|open| open.children.is_empty()) {
            self.text.push_str(&text());
        }
    }
}
