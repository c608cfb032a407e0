//! The size of each request, recorded and replayed, as SVG.

use tideline_analysis::{Comparison, Course};

use crate::print::figures::count;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 290.0;
const LEFT: f64 = 72.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = HEIGHT - 48.0;

/// From zero to `end`, with a tick every `step`.
struct Axis {
    end: u64,
    step: u64,
}

impl Axis {
    fn up_to(most: u64) -> Self {
        let mut round_steps =
            (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        Self {
            end: most.max(1),
            step: round_steps.find(|step| most / step < 6).unwrap_or(most),
        }
    }

    fn ticks(&self) -> impl Iterator<Item = u64> {
        (0..=self.end / self.step).map(|index| index * self.step)
    }

    fn place(&self, value: u64, from: f64, to: f64) -> f64 {
        from + (to - from) * value as f64 / self.end as f64
    }
}

pub fn svg(
    Comparison {
        recorded, replayed, ..
    }: &Comparison,
) -> String {
    let points = || recorded.timeline.iter().chain(&replayed.timeline);
    let requests = Axis::up_to(
        points()
            .map(|point| point.request as u64)
            .max()
            .unwrap_or(0),
    );
    let mut tokens = Axis::up_to(points().map(|point| point.tokens.0).max().unwrap_or(0));
    tokens.end = tokens.end.next_multiple_of(tokens.step);
    let (x, y) = (
        |request| requests.place(request, LEFT, RIGHT),
        |size| tokens.place(size, BOTTOM, TOP),
    );

    let (before, after) = (recorded.peak, replayed.peak);
    let label = format!(
        "Tokens in each request. The peak is {before} as recorded and {after} as replayed."
    );
    let mut svg =
        format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">"#);
    for tick in tokens.ticks() {
        let (at, text) = (
            y(tick),
            if tick % 1000 == 0 && tick > 0 {
                count(tick / 1000) + "k"
            } else {
                count(tick)
            },
        );
        svg += &format!(r#"<path class="grid" d="M{LEFT} {at:.1}H{RIGHT}"/>"#);
        svg += &format!(
            r#"<text x="{}" y="{:.1}" text-anchor="end">{text}</text>"#,
            LEFT - 8.0,
            at + 4.0
        );
    }
    let mut below = |at: f64, down: f64, text: &str| {
        svg += &format!(
            r#"<text x="{at:.1}" y="{}" text-anchor="middle">{text}</text>"#,
            BOTTOM + down
        );
    };
    requests
        .ticks()
        .for_each(|tick| below(x(tick), 21.0, &count(tick)));
    below((LEFT + RIGHT) / 2.0, 42.0, "Request");
    let line = |class: &str, course: &Course| {
        let points = course
            .timeline
            .iter()
            .map(|p| format!("{:.1},{:.1} ", x(p.request as u64), y(p.tokens.0)));
        format!(
            r#"<polyline class="{class}" points="{}"/>"#,
            points.collect::<String>().trim_end()
        )
    };
    svg + &line("recorded", recorded) + &line("replayed", replayed) + "</svg>"
}
