//! Accounts and their passwords.

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use axum::http::StatusCode;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter};

use crate::App;
use crate::database::tables::{device, invitation, key, person};
use crate::problem::{Problem, Result};
use crate::throttle::Client;

pub const SHORTEST_PASSWORD: usize = 12;

pub fn checked_email(typed: &str) -> Result<String> {
    let email = typed.trim().to_lowercase();
    let has_both = email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    match has_both && email.len() <= 254 && !email.contains(|it: char| it.is_whitespace() || it.is_control()) {
        true => Ok(email),
        false => Err(Problem::bad("that is no email address")),
    }
}

pub async fn with_email(database: &impl ConnectionTrait, email: &str) -> Result<Option<person::Model>> {
    Ok(person::Entity::find().filter(person::Column::Email.eq(email)).one(database).await?)
}

/// Whoever knew the old password may have made keys, so all of the person's end, and their links for a new one too.
pub async fn set_password(
    transaction: &DatabaseTransaction,
    person: person::Model,
    hash: String,
) -> Result<person::Model> {
    let update = person::Entity::update_many().col_expr(person::Column::Password, Expr::value(&hash));
    update.filter(person::Column::Id.eq(person.id)).exec(transaction).await?;
    key::Entity::delete_many().filter(key::Column::PersonId.eq(person.id)).exec(transaction).await?;
    device::Entity::delete_many().filter(device::Column::PersonId.eq(person.id)).exec(transaction).await?;
    let links = invitation::Entity::delete_many().filter(invitation::Column::OrganisationId.is_null());
    links.filter(invitation::Column::Email.eq(&person.email)).exec(transaction).await?;
    Ok(person::Model { password: hash, ..person })
}

/// For a browser that has known this password. `own` tells it from the person's other browsers.
pub fn mark_for(person: &person::Model, own: &str) -> String {
    format!("{} {own}", trodden_flow::digest(&person.password))
}

impl App {
    /// A new one is typed twice.
    pub async fn hash_password(&self, password: &str, again: &str) -> Result<String> {
        if password.chars().count() < SHORTEST_PASSWORD {
            return Err(Problem::bad(format!("a password has at least {SHORTEST_PASSWORD} characters")));
        } else if password != again {
            return Err(Problem::bad("the new password was not the same both times"));
        }
        let password = password.to_owned();
        let hashed = self.slowly(move || Argon2::default().hash_password(password.as_bytes()).map(|it| it.to_string()));
        hashed.await?.map_err(Problem::ours)
    }

    /// An address with no account takes as long, and is counted and answered alike.
    pub async fn check_password(&self, email: &str, password: &str, client: &Client) -> Result<person::Model> {
        let email = checked_email(email)?;
        let (person, password) = (with_email(&self.database, &email).await?, password.to_owned());
        let is_own = |mark: &&String| person.as_ref().is_some_and(|person| mark.starts_with(&mark_for(person, "")));
        let mark = client.marks.iter().find(is_own).map(String::as_str);
        let attempt = self.throttles.count_password(&email, &client.address, mark)?;
        let stored = person.as_ref().map(|person| person.password.clone());
        let is_right = self.slowly(move || match stored {
            Some(stored) => Argon2::default().verify_password(password.as_bytes(), stored.as_str()).is_ok(),
            None => std::hint::black_box(Argon2::default().hash_password(password.as_bytes())).is_err(),
        });
        let is_right = is_right.await?;
        let wrong = || Problem::new(StatusCode::UNAUTHORIZED, "the address or the password is wrong");
        let person = person.filter(|_| is_right).ok_or_else(wrong)?;
        attempt.forgive();
        Ok(person)
    }

    async fn slowly<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let _lock = self.hashing.acquire().await;
        tokio::task::spawn_blocking(work).await.map_err(Problem::ours)
    }
}
