//! A small co-op game's own server: it sends waves, casts a wizard's fireballs, and pays for each
//! kill exactly once, whichever process dies.
//!
//! Start `throng serve client/examples/coop.toml --data-dir data`, then:
//! cargo run -p throng-client --example coop LEDGER [URL]

use std::io::{Write, stdout};
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_client::command::{Damage, PutTarget, Spawn};
use throng_client::query::Within;
use throng_client::{
    Answer, Client, Cursor, EntityId, Error, Options, Role, Selection, Subscription,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The game's own database. What was paid and the cursor are saved together, or not at all.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    cursor: Option<Cursor>,
    waves: u32,
    payments: Vec<Payment>,
}

#[derive(Serialize, Deserialize)]
struct Payment {
    tick: u64,
    kill: EntityId,
    to: Option<String>,
    gold: u64,
}

impl Ledger {
    fn open(path: &Path) -> Outcome<Ledger> {
        match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Ledger::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    fn save(&self, path: &Path) -> Outcome {
        let unfinished = path.with_extension("part");
        fs::write(&unfinished, serde_json::to_vec_pretty(self)?)?;
        fs::File::open(&unfinished)?.sync_all()?;
        Ok(fs::rename(unfinished, path)?)
    }
}

#[tokio::main]
async fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("name a file for the ledger")?;
    let url = arguments.next().unwrap_or("http://127.0.0.1:8080".into());
    let host = Client::connect(&url, Options::new(Role::Host)).await?;
    let mut ledger = Ledger::open(path.as_ref())?;
    loop {
        let round = async { fight(&host, &mut ledger).await.and(pay(&host, &mut ledger).await) };
        match round.await {
            // The client connects again by itself, and all that was asked is safe to ask again.
            Ok(()) | Err(Error::Interrupted) => ledger.save(path.as_ref())?,
            Err(cause) => return Err(cause.into()),
        }
        while host.poll()?.is_some() {}
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Casts a fireball at the nearest of a wave, or else sends the next.
async fn fight(host: &Client, ledger: &mut Ledger) -> Result<(), Error> {
    let wizard = [2.0, 4.0];
    host.put_targets(&[PutTarget::new("wizard", wizard)]).await?;
    let mut nearest = Selection::circle(wizard, 100.0);
    (nearest.tag, nearest.most) = (Some("wave".into()), Some(1));
    let answers = host.query([Within::new(nearest)]).await?;

    if let [Answer::Entities { entities, .. }] = &answers[..]
        && let Some(victim) = entities.first()
    {
        let mut blast = Selection::circle(victim.at, 3.0);
        blast.tag = Some("wave".into());
        let mut fireball = Damage::new(blast, 30.0);
        fireball.from = Some("wizard".into());
        host.commands([fireball]).await?;
    } else {
        let mut wave = Spawn::new("goblin");
        (wave.area, wave.count) = (Some([14.0, 1.0, 23.0, 7.0].into()), Some(4.into()));
        (wave.tags, wave.data) = (Some(vec!["wave".into()]), Some(json!({ "gold": 5 })));
        host.commands_once(&format!("wave {}", ledger.waves + 1), [wave]).await?;
        ledger.waves += 1;
    }
    Ok(())
}

/// Pays for the deaths that are stored and new.
async fn pay(host: &Client, ledger: &mut Ledger) -> Result<(), Error> {
    match host.events_after(ledger.cursor, Subscription::default().kinds(["death"])).await {
        Ok(page) => {
            let payments = page.events.iter().filter_map(|death| {
                let about = death.about.as_deref()?;
                let gold = about.data.as_ref()?["gold"].as_u64()?;
                Some(Payment {
                    tick: death.tick.0,
                    kill: death.who,
                    to: about.by_name.clone(),
                    gold,
                })
            });
            ledger.payments.extend(payments);
            ledger.cursor = page.next.or(ledger.cursor);
        }
        // A backup was restored. This game takes back what it paid for kills that have not happened.
        Err(Error::CursorRefused { reason, resume, .. }) => {
            let _ = writeln!(stdout(), "told: {reason}");
            ledger.payments.retain(|payment| payment.tick <= resume.tick.0);
            ledger.cursor = Some(resume);
        }
        Err(cause) => return Err(cause),
    }
    Ok(())
}
