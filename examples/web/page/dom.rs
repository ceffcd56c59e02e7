//! The page's elements. All words go in as text, so nothing that another player sent can become markup.

use wasm_bindgen::JsCast;
use web_sys::{Document, Element, HtmlInputElement, Window};

pub fn window() -> Window {
    web_sys::window().expect("this is a page")
}

fn document() -> Document {
    window().document().expect("this is a page")
}

pub fn element(id: &str) -> Element {
    document().get_element_by_id(id).expect("index.html has it")
}

pub fn input(id: &str) -> HtmlInputElement {
    element(id).unchecked_into()
}

/// Leaves the same text alone, so that it can be selected.
pub fn set_text(id: &str, text: &str) {
    let element = element(id);
    if element.text_content().as_deref() != Some(text) {
        element.set_text_content(Some(text));
    }
}

pub fn set_shown(id: &str, is_shown: bool) {
    element(id)
        .toggle_attribute_with_force("hidden", !is_shown)
        .expect("it is an attribute's name");
}
