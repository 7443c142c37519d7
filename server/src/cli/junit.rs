//! The results of `throng test`, and their form as JUnit XML.

/// The scenarios of one file.
pub struct Suite {
    pub file: String,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub name: String,
    pub seconds: f64,
    /// How many of its runs passed, and how many there were.
    pub passes: (u32, u32),
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    Failed {
        summary: String,
        details: String,
    },
    /// The file has errors, so nothing in it ran.
    Broken {
        details: String,
    },
}

pub fn xml(suites: &[Suite]) -> String {
    let totals = totals(suites.iter().flat_map(|suite| &suite.cases));
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n");
    for Suite { file, cases } in suites {
        let file = escaped(file);
        xml += &format!("  <testsuite name=\"{file}\" {}>\n", self::totals(cases.iter()));
        for Case { name, seconds, verdict, .. } in cases {
            let inside = match verdict {
                Verdict::Passed => String::new(),
                Verdict::Failed { summary, details } => {
                    format!(
                        "<failure message=\"{}\">{}</failure>",
                        escaped(summary),
                        escaped(details)
                    )
                }
                Verdict::Broken { details } => {
                    format!("<error message=\"the file has errors\">{}</error>", escaped(details))
                }
            };
            let name = escaped(name);
            xml += &format!("    <testcase name=\"{name}\" classname=\"{file}\" ");
            xml += &format!("time=\"{seconds:.3}\">{inside}</testcase>\n");
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case>) -> String {
    let (mut tests, mut failures, mut errors, mut seconds) = (0, 0, 0, 0.0);
    for case in cases {
        (tests, seconds) = (tests + 1, seconds + case.seconds);
        failures += u32::from(matches!(case.verdict, Verdict::Failed { .. }));
        errors += u32::from(matches!(case.verdict, Verdict::Broken { .. }));
    }
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{seconds:.3}\"")
}

/// XML cannot hold most control characters in any form.
pub fn escaped(text: &str) -> String {
    let forbidden = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace(forbidden, " ")
}
