//! Lays out the screen, leaving out what a small terminal has no room for.

use ratatui::{
    Frame,
    layout::{Constraint::*, Layout},
    style::Stylize,
    text::{Line, Text},
    widgets::{Block, BorderType, Clear, Gauge, Paragraph, Wrap},
};
use torchpass::{Phase, prelude::*};

use super::{keys, map, panel};
use crate::news::{self, News};

const MIN_MAP_WIDTH: u16 = 24;
const MIN_HEIGHT: u16 = 7;
const MIN_HEIGHT_FOR_ALL_NEWS: u16 = 20;
const STRANDED_WIDTH: u16 = 42;
const STRANDED_HEIGHT: u16 = 6;

#[torchpass::check]
pub fn draw(frame: &mut Frame, session: &mut Session, news: &News) {
    let area = frame.area();
    if area.width < MIN_MAP_WIDTH || area.height < MIN_HEIGHT {
        return notice(frame, "The window is too small. q quits.");
    }
    let (phase, heirs) = (session.phase(), session.heirs().to_vec());
    let backups: Vec<_> = session.backups().collect();
    let title = match session.room() {
        Some(room) => format!(" Room {} ", room.code),
        None => " torchpass ".to_owned(),
    };
    let Some(cx) = session.cx() else {
        if let Some(share) = news.download() {
            let [_, bar] = area.layout(&Layout::vertical([Length(1), Length(3)]));
            let gauge = Gauge::default()
                .ratio(share)
                .block(framed(" The world ".into()));
            frame.render_widget(gauge, bar);
        }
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

    let panel = Paragraph::new(panel::lines(&cx, phase, &heirs, &backups));
    frame.render_widget(panel.block(framed(title.into())), panel_area);

    let unshown = news.lines().count().saturating_sub(news_height.into());
    frame.render_widget(Text::from_iter(news.lines().skip(unshown)), news_area);
    frame.render_widget(help(), help_area);
    if phase == Phase::Stranded {
        let area = map_area.centered(Max(STRANDED_WIDTH), Max(STRANDED_HEIGHT));
        let text = Paragraph::new(news.stranded()).wrap(Wrap { trim: true });
        frame.render_widget(Clear, area);
        frame.render_widget(text.block(framed(" Stranded ".into())).light_red(), area);
    }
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

#[cfg(test)]
mod tests {
    use ratatui::{Terminal, backend::TestBackend, buffer::Cell};
    use torchpass::sim::{Cluster, Conditions};

    use super::*;
    use crate::game::{
        self,
        tests::{start, start_in_fog},
    };

    fn screen(session: &mut Session, width: u16, height: u16) -> String {
        screen_with(&News::default(), session, width, height)
    }

    fn screen_with(news: &News, session: &mut Session, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw(frame, session, news)).unwrap();
        let cells = &terminal.backend().buffer().content;
        let rows = cells.chunks(width.max(1).into());
        let text = |row: &[Cell]| row.iter().map(Cell::symbol).collect::<String>() + "\n";
        rows.map(text).collect()
    }

    #[test]
    fn the_panel_tells_of_the_last_migration() {
        let (mut cluster, [host, _, watcher]) = start();
        cluster.crash(host);
        cluster.assert_agreement();
        let screen = screen(cluster.session(watcher), 80, 24);
        for fact in ["P2, epoch 2", "P1 went silent", "ms  host", "ms  heir 1"] {
            assert!(screen.contains(fact), "no `{fact}` in\n{screen}");
        }
    }

    #[test]
    fn a_stranded_player_is_told_so_and_offered_a_key() {
        let (mut cluster, [host, heir, last]) = start();
        cluster.run_for(Duration::from_secs(1));
        cluster.crash(host);
        cluster.crash(heir);
        cluster.run_until(|cluster| cluster.session(last).phase() == Phase::Stranded);
        let screen = screen(cluster.session(last), 80, 24);
        for words in ["Stranded", "lost touch", "p plays on"] {
            assert!(screen.contains(words), "no `{words}` in\n{screen}");
        }
    }

    #[test]
    fn the_fog_hides_as_much_from_the_host_as_from_the_others() {
        let (mut cluster, players) = start_in_fog(0);
        cluster.run_for(Duration::from_secs(1));
        for player in players {
            let screen = screen(cluster.session(player), 128, 34);
            let map: String = screen.lines().take(map::HEIGHT as usize - 1).collect();
            let counts = ['◆', '¶', '★'].map(|item| map.matches(item).count());
            assert_eq!(counts, [0, 1, 0], "{screen}");
            assert!(screen.contains("Backup P2 0."), "{screen}");
        }
    }

    #[test]
    fn a_late_backup_is_news() {
        let (mut cluster, [host, ..]) = start_in_fog(2000);
        let thin = Conditions::default().uplink(100_000);
        cluster.network().set_conditions(thin);
        let mut news = News::default();
        cluster.run_until(|cluster| {
            news.follow(&cluster.take_events(host), &cluster.cx(host));
            news.lines().any(|line| line.contains("backup is late"))
        });
    }

    #[test]
    fn a_player_stranded_with_only_a_view_is_offered_no_key() {
        let (mut cluster, [host, first, second, last]) = start_in_fog(0);
        cluster.run_for(Duration::from_secs(1));
        for player in [host, first, second] {
            cluster.crash(player);
        }
        cluster.run_until(|cluster| cluster.session(last).phase() == Phase::Stranded);
        let mut news = News::default();
        news.follow(&cluster.take_events(last), &cluster.cx(last));
        let screen = screen_with(&news, cluster.session(last), 80, 24);
        assert!(screen.contains("cannot play on"), "{screen}");
        assert!(!screen.contains("p plays on"), "{screen}");
    }

    #[test]
    fn a_joiner_sees_a_bar_while_the_world_arrives() {
        let mut cluster = Cluster::new(1, game::arena);
        cluster.network().set_conditions(Conditions::mobile());
        let host = cluster
            .launch(Config::default(), |config| game::host(config, 5000))
            .unwrap();
        let ticket = cluster.ticket(host);
        let joiner = cluster.join_with(game::arena(), &ticket, Config::default());
        let mut news = News::default();
        cluster.run_until(|cluster| {
            news.follow_download(&cluster.take_events(joiner));
            news.download() > Some(0.3)
        });
        let screen = screen_with(&news, cluster.session(joiner), 80, 24);
        for part in ["Joining", "████", "%"] {
            assert!(screen.contains(part), "no `{part}` in\n{screen}");
        }
    }

    #[test]
    fn a_window_of_any_size_shows_the_pawn_or_is_too_small() {
        let (mut cluster, [player, ..]) = start();
        for width in [0, 1, 23, 24, 25, 53, 54, 80, 300] {
            for height in [0, 1, 6, 7, 19, 20, 90] {
                let screen = screen(cluster.session(player), width, height);
                let fits = width >= MIN_MAP_WIDTH && height >= MIN_HEIGHT;
                assert_eq!(screen.contains("░me░"), fits, "{screen}");
            }
        }
    }
}
