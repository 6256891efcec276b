//! Names from the traced program stay text.

use tracecast_trace::{Outcome, Skipped, Thread, ThreadId};

use crate::script::*;
use crate::{go_to, read_trace, visit_all};

/// Each would leave an element, an attribute or a script, if it were markup. The notation splits
/// at blanks and colons, so there are none.
const HOSTILE: &str =
    "</script></title><!--<u/id=planted>\"'><img/src=x/onerror=console.error(1)>&lt;\u{202e}";

#[test]
fn markup_in_any_name_is_shown_and_does_nothing() {
    let mut script = Script::new();
    let name = format!("{HOSTILE}.C::{HOSTILE}");
    script.record(Thread { id: ThreadId::default(), os_id: 7, name: HOSTILE.into() });
    script.record(Skipped { class: HOSTILE.into(), method: None, reason: HOSTILE.into() });
    let queries = format!("{EXECUTE} sql:{HOSTILE} w500 }} ").repeat(6);
    let words = format!("{name}{{ c100 lock:{HOSTILE}@1 w9000 moment {queries} }}");
    let exception = script.text(HOSTILE);
    for start in [0.0, 20e3] {
        script.request_with(HOSTILE, start, &words, |end| end.outcome = Outcome::Threw(exception));
    }
    let shown = HOSTILE.replace('\u{202e}', r"\u{202e}");
    read_trace(&script.save(), "", |browser| {
        browser.ask("$$('details').forEach(it => it.open = true)");
        visit_all(browser, |browser, _| {
            if browser.texts(".missing").is_empty() {
                assert_has(&browser.text("section"), &shown);
            }
        });
        go_to(browser, "transactions");
        browser.click("#transactions td a");
        browser.until("$('#calls').checkVisibility()");
        assert_eq!(browser.text(".detail code"), shown);
        browser.press("/");
        browser.write("<u/id=planted>");
        assert_has(&browser.text(".matches"), "2 nodes match");
        assert_eq!(browser.ask("$$('u, img, [onerror]').length"), 0);
        assert_eq!(browser.ask(r"document.documentElement.outerHTML.includes('\u202e')"), false);
    });
}
