//! Accounts and their passwords.

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use axum::http::StatusCode;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};

use crate::App;
use crate::database::tables::{key, person};
use crate::problem::{Problem, Result};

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

/// Whoever knew the old password may have made keys, so all of the person's end.
pub async fn set_password(database: &impl ConnectionTrait, id: i64, hash: String) -> Result<()> {
    let update = person::Entity::update_many().col_expr(person::Column::Password, Expr::value(hash));
    update.filter(person::Column::Id.eq(id)).exec(database).await?;
    key::Entity::delete_many().filter(key::Column::PersonId.eq(id)).exec(database).await?;
    Ok(())
}

impl App {
    pub async fn hash_password(&self, password: &str) -> Result<String> {
        if password.chars().count() < SHORTEST_PASSWORD {
            return Err(Problem::bad(format!("a password has at least {SHORTEST_PASSWORD} characters")));
        }
        let password = password.to_owned();
        let hashed = self.slowly(move || Argon2::default().hash_password(password.as_bytes()).map(|it| it.to_string()));
        hashed.await?.map_err(Problem::ours)
    }

    /// An address with no account takes as long, and is counted and answered alike.
    pub async fn check_password(&self, email: &str, password: &str, client: &str) -> Result<person::Model> {
        self.throttles.client.count(client)?;
        let email = checked_email(email)?;
        self.throttles.account.count(&email)?;
        let (person, password) = (with_email(&self.database, &email).await?, password.to_owned());
        let stored = person.as_ref().map(|person| person.password.clone());
        let is_right = self.slowly(move || match stored {
            Some(stored) => Argon2::default().verify_password(password.as_bytes(), stored.as_str()).is_ok(),
            None => std::hint::black_box(Argon2::default().hash_password(password.as_bytes())).is_err(),
        });
        let is_right = is_right.await?;
        let wrong = || Problem::new(StatusCode::UNAUTHORIZED, "the address or the password is wrong");
        let person = person.filter(|_| is_right).ok_or_else(wrong)?;
        self.throttles.client.forgive(client);
        self.throttles.account.forgive(&email);
        Ok(person)
    }

    async fn slowly<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let _lock = self.hashing.acquire().await;
        tokio::task::spawn_blocking(work).await.map_err(Problem::ours)
    }
}
