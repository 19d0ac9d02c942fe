//! The server's side of the device flow, RFC 8628.

use sea_orm::ActiveValue::{NotSet, Set, Unchanged};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use trodden_team::wire::DeviceCode;

use super::keys::{self, Holder};
use super::new_token;
use crate::database::tables::device::{self, Column, Entity};
use crate::database::tables::organisation;
use crate::problem::{Problem, Result};
use crate::{App, MINUTE, database, now};

const LIFE: i64 = 15 * MINUTE;
const PAUSE: i64 = 2000;
/// What `slow_down` adds to it.
const PENALTY: i64 = 5000;
/// No vowels, so no words, and nothing that looks like a digit.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

/// As people type it: in either case, with or without its dash.
fn tidy(code: &str) -> String {
    let letters = String::from_iter(code.chars().filter(char::is_ascii_alphabetic).take(9)).to_uppercase();
    letters.split_at_checked(4).map_or(letters.clone(), |(first, last)| format!("{first}-{last}"))
}

impl App {
    /// `wanted` is an organisation's name. Nothing tells whether there is one of that name.
    pub async fn begin_device(&self, client: &str, wanted: Option<String>) -> Result<DeviceCode> {
        self.throttles.devices.count(client)?;
        // Kept for a while after it has expired, to be called that.
        Entity::delete_many().filter(Column::Expires.lt(now() - LIFE)).exec(&self.database).await?;
        let message = |_| getrandom::u32().map(|number| char::from(LETTERS[number as usize % LETTERS.len()]));
        let (code, (token, hash)) =
            (tidy(&(0..8).map(message).collect::<Result<String, _>>().map_err(Problem::ours)?), new_token(""));
        let row = device::ActiveModel {
            id: NotSet,
            hash: Set(hash),
            code: Set(code.clone()),
            client: Set(client.to_owned()),
            expires: Set(now() + LIFE),
            polled: Set(0),
            pause: Set(PAUSE),
            person_id: Set(None),
            organisation_id: Set(None),
            wanted: Set(wanted),
        };
        Entity::insert(row).exec(&self.database).await?;
        let page = format!("{}/-/device", self.url);
        Ok(DeviceCode {
            device_code: token,
            verification_uri_complete: format!("{page}?code={code}"),
            verification_uri: page,
            user_code: code,
            expires_in: LIFE as u64 / 1000,
            interval: PAUSE as u64 / 1000,
        })
    }

    /// One that nobody has decided on. The code is short, so a person's wrong ones are counted.
    pub async fn waiting_device(&self, code: &str, person: i64) -> Result<device::Model> {
        let who = format!("codes of {person}");
        self.throttles.guesser.count(&who)?;
        let query = Entity::find().filter(Column::Code.eq(tidy(code))).filter(Column::PersonId.is_null());
        let found = query.filter(Column::Expires.gt(now())).one(&self.database).await?;
        found
            .inspect(|_| self.throttles.guesser.forgive(&who))
            .ok_or_else(|| Problem::bad("that code is wrong, or has expired"))
    }

    /// With no organisation, it is denied.
    pub async fn decide_device(
        &self,
        code: &str,
        person: i64,
        organisation: Option<&organisation::Model>,
    ) -> Result<()> {
        let device = self.waiting_device(code, person).await?;
        if let Some((wanted, _)) = device.wanted.zip(organisation).filter(|(wanted, chosen)| *wanted != chosen.name) {
            return Err(Problem::bad(format!("that machine has asked to sign in to {wanted}")));
        }
        let organisation = organisation.map(|it| it.id);
        let update = Entity::update_many().col_expr(Column::PersonId, Expr::value(person));
        let update =
            update.col_expr(Column::OrganisationId, Expr::value(organisation)).filter(Column::PersonId.is_null());
        Ok(update.filter(Column::Id.eq(device.id)).exec(&self.database).await.map(drop)?)
    }

    /// Gives the key, once.
    pub async fn poll_device(&self, token: &str) -> Result<String> {
        let found = Entity::find().filter(Column::Hash.eq(trodden_flow::digest(token))).one(&self.database).await?;
        let device = found.ok_or_else(|| Problem::bad("invalid_grant"))?;
        match (device.person_id, device.organisation_id) {
            _ if device.expires < now() => Err(Problem::bad("expired_token")),
            (Some(_), None) => Err(Problem::bad("access_denied")),
            (Some(person), Some(organisation)) => {
                let transaction = database::begin(&self.database).await?;
                if Entity::delete_by_id(device.id).exec(&transaction).await?.rows_affected == 0 {
                    return Err(Problem::bad("invalid_grant"));
                }
                let name = format!("trodden login from {}", device.client);
                let key = keys::create(&transaction, Holder::Person { person, organisation }, &name).await?;
                transaction.commit().await?;
                Ok(key)
            }
            (None, _) => {
                // Two polls that were sent a pause apart may arrive a little closer.
                let is_early = now() - device.polled < device.pause * 3 / 4;
                let pause = Set(device.pause + if is_early { PENALTY } else { 0 });
                let row =
                    device::ActiveModel { id: Unchanged(device.id), polled: Set(now()), pause, ..Default::default() };
                Entity::update(row).exec(&self.database).await?;
                Err(Problem::bad(if is_early { "slow_down" } else { "authorization_pending" }))
            }
        }
    }
}
