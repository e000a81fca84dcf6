//! One HTML file that needs no network, script or font.

use crate::{Plot, Table, plot::Figure, printable, table::Cells};
use minijinja::{Environment, HtmlEscape, Value, value::Serde};
use serde::Serialize;

/// Tables and plots, in the order that they are read.
#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Block {
    Table(Cells),
    /// They stand side by side where there is room.
    Figures(Vec<Figure>),
}

impl Page {
    /// Adds tables.
    pub fn tables(mut self, tables: impl IntoIterator<Item = Table>) -> Self {
        self.blocks.extend(tables.into_iter().map(|table| Block::Table(table.cells())));
        self
    }

    /// Adds plots, leaving out any that has nothing to show.
    pub fn plots(mut self, plots: impl IntoIterator<Item = Plot>) -> Self {
        let figures: Vec<_> = plots.into_iter().filter_map(Plot::draw).collect();
        self.blocks.extend((!figures.is_empty()).then_some(Block::Figures(figures)));
        self
    }

    /// Adds all of another page.
    pub fn then(mut self, next: Self) -> Self {
        self.blocks.extend(next.blocks);
        self
    }

    /// The whole file.
    pub fn html(&self, title: &str) -> String {
        self.render(Some(printable(title)))
    }

    /// Its tables and plots alone, to stand in another page such as a notebook.
    pub fn fragment(&self) -> String {
        self.render(None)
    }

    fn render(&self, title: Option<String>) -> String {
        #[derive(Serialize)]
        struct Context<'a> {
            title: Option<String>,
            version: &'a str,
            blocks: &'a [Block],
        }
        let version = env!("CARGO_PKG_VERSION");
        let context = Context { title, version, blocks: &self.blocks };
        let mut environment = Environment::new();
        environment.add_filter("prose", prose);
        // The name's ending is what turns escaping on.
        let template = environment.render_named_str("page.html", TEMPLATE, Serde(&context));
        template.expect("the template is valid")
    }
}

/// A text as HTML, with what stands between backticks as code.
fn prose(mut text: &str) -> Value {
    let mut html = String::new();
    while let Some((before, rest)) = text.split_once('`')
        && let Some((code, after)) = rest.split_once('`')
    {
        html += &format!("{}<code>{}</code>", HtmlEscape(before), HtmlEscape(code));
        text = after;
    }
    Value::from_safe_string(format!("{html}{}", HtmlEscape(text)))
}

const TEMPLATE: &str = include_str!("page.html");

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::{Axis, Bar, Mark, Series};

    #[test]
    fn text_stays_text_wherever_it_stands() {
        let text = "<script>&\"";
        let table = Table::new(text, &[text], [vec![text.into()]]).notes([text]);
        let bar = Bar { name: text.into(), parts: vec![1.0, 2.0], text: text.into() };
        let plot = Plot::bars(text, Axis::linear(text), &[text, text], vec![bar]).caption(text);
        let html = Page::default().tables([table]).plots([plot]).html(text);
        assert!(!html.contains("<script"));
        assert_eq!(html.matches("&lt;script&gt;&amp;").count(), 13);
    }

    #[test]
    fn backticks_in_pairs_mark_code() {
        let html = Page::default().tables([Table::text("").notes(["<`a<b`>`c"])]).fragment();
        assert!(html.contains("&lt;<code>a&lt;b</code>&gt;`c"), "{html}");
    }

    #[test]
    fn a_scale_of_colours_covers_its_span() {
        let (axes, scale) =
            ([Axis::whole(""), Axis::whole("")], Axis::linear("n").spanning(0.0, 9.0));
        let html =
            Page::default().plots([Plot::heat("", axes, scale, vec![vec![Some(4.0)]])]).fragment();
        assert!(html.contains("n: 0<i") && html.contains("</i>9<"), "{html}");
    }

    #[test]
    fn any_numbers_can_be_drawn() {
        let sizes = [0.0, -1.0, 5e-324, 1e-300, 1.0, 1.0 + f64::EPSILON, 1e150, f64::NAN];
        for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
            for axis in [Axis::linear(""), Axis::log("")] {
                let series = Series::new("", Mark::Line, 0, [(a, b), (b, a)]);
                let bar = Bar { name: String::new(), parts: vec![a, b], text: String::new() };
                let grid = vec![vec![Some(a), None], vec![Some(b), Some(b)]];
                let plots = [
                    Plot::lines("", [axis.clone(), axis.clone()], vec![series]),
                    Plot::bars("", axis.clone(), &[], vec![bar]),
                    Plot::heat("", [Axis::whole(""), Axis::whole("")], axis, grid),
                ];
                let html = Page::default().plots(plots).html("");
                assert!(!html.contains("NaN") && html.len() < 40_000, "{a} {b}");
            }
        }
    }
}
