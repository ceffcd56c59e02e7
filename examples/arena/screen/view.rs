//! Lays out the screen, leaving out what a small terminal has no room for.

use ratatui::{
    Frame,
    layout::{Constraint::*, Layout},
    style::Stylize,
    text::{Line, Text},
    widgets::{Block, BorderType, Paragraph, Wrap},
};
use torchpass::prelude::*;

use super::{
    keys, map,
    news::{self, News},
    panel,
};

const MIN_MAP_WIDTH: u16 = 24;
const MIN_HEIGHT: u16 = 7;
const MIN_HEIGHT_FOR_ALL_NEWS: u16 = 20;

#[torchpass::check]
pub fn draw(frame: &mut Frame, session: &mut Session, news: &News) {
    let area = frame.area();
    if area.width < MIN_MAP_WIDTH || area.height < MIN_HEIGHT {
        return notice(frame, "The window is too small. q quits.");
    }
    let (phase, heirs) = (session.phase(), session.heirs().to_vec());
    let title = match session.room() {
        Some(room) => format!(" Room {} ", room.code),
        None => " torchpass ".to_owned(),
    };
    let Some(cx) = session.cx() else {
        return notice(frame, "Joining. q gives up.");
    };

    let is_tall = area.height >= MIN_HEIGHT_FOR_ALL_NEWS;
    let is_wide = area.width >= MIN_MAP_WIDTH + panel::WIDTH;
    let news_height = if is_tall { news::LINES } else { 1 };
    let panel_width = if is_wide { panel::WIDTH } else { 0 };
    let rows = Layout::vertical([Max(map::HEIGHT), Length(news_height), Length(1)]);
    let [top, news_area, help_area] = area.layout(&rows);
    let columns = Layout::horizontal([Max(map::WIDTH), Length(panel_width)]);
    let [map_area, panel_area] = top.layout(&columns);

    let map_frame = framed(panel::clock(&cx)).title_bottom(panel::inventory(&cx));
    map::draw(frame.buffer_mut(), map_frame.inner(map_area), &cx);
    frame.render_widget(map_frame, map_area);

    let panel = Paragraph::new(panel::lines(&cx, phase, &heirs));
    frame.render_widget(panel.block(framed(title.into())), panel_area);

    let unshown = news.lines().count().saturating_sub(news_height.into());
    frame.render_widget(Text::from_iter(news.lines().skip(unshown)), news_area);
    frame.render_widget(help(), help_area);
}

fn notice(frame: &mut Frame, text: &str) {
    frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), frame.area());
}

fn framed(title: Line<'static>) -> Block<'static> {
    let block = Block::bordered().border_type(BorderType::Rounded);
    block.title(title.bold())
}

fn help() -> Line<'static> {
    let spans = keys::HELP.map(|(key, action)| [key.bold().cyan(), format!(" {action}  ").into()]);
    spans.into_iter().flatten().collect()
}
