//! The custom properties of a layer, a tile or an object.

use crate::authoring::{Located, Node, Table, Value};
use crate::level::element::Element;
use crate::level::files::Result;
use crate::level::model::{set_property, text_node};

/// Lays an element's properties over those in `table`.
pub(super) fn read(owner: &Element, table: &mut Table) -> Result {
    read_to_depth(owner, table, 1)
}

/// The members of a class are read, but not those of a class within it.
fn read_to_depth(owner: &Element, table: &mut Table, depth: u8) -> Result {
    let holder = owner.child("properties");
    if let Some(old) = holder.as_ref().filter(|holder| holder.tag().is_none()) {
        return read_plain(old, table);
    }
    for property in holder.as_ref().unwrap_or(owner).children(&["property"], "properties") {
        let property = property?;
        let Some(key) = property.text("name") else { continue };
        let value = if property.word("type") == "class" && depth > 0 {
            let mut members = Table::default();
            match property.child("value") {
                Some(value) => read_plain(&value, &mut members)?,
                None => read_to_depth(&property, &mut members, depth - 1)?,
            }
            Node { value: Value::Table(members), span: property.span() }
        } else {
            let lines = || Located { value: property.content().into(), span: property.span() };
            let mut text = property.text("value").unwrap_or_else(lines);
            if property.word("type") == "object" && text.value == "0" {
                text.value.clear();
            }
            text_node(text)
        };
        set_property(table, key, value)?;
    }
    Ok(())
}

/// A JSON object of names and values, as Tiled wrote all properties before 1.2.
pub(super) fn read_plain(object: &Element, table: &mut Table) -> Result {
    for key in object.keys() {
        if let Some(text) = object.text(key) {
            set_property(table, Located { value: key.into(), span: text.span }, text_node(text))?;
        }
    }
    Ok(())
}
