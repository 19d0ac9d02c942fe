//! The app that the demo tests.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{Html, Redirect};
use axum::routing::get;
use axum::{Form, Router};
use parking_lot::Mutex;
use serde::Deserialize;

const PRODUCTS: [(&str, u32); 4] = [("Mug", 12), ("Teapot", 34), ("Tea towel", 8), ("Bowl", 15)];

pub struct Shop {
    address: SocketAddr,
    books: Books,
}

type Books = Arc<Mutex<Ledger>>;
type Params = Query<HashMap<String, String>>;

#[derive(Default)]
struct Ledger {
    orders: Vec<Order>,
    is_redesigned: bool,
    loses_orders: bool,
}

#[derive(Clone, Deserialize)]
struct Order {
    product: String,
    note: String,
}

#[derive(Template)]
#[template(path = "shop.html")]
struct Page {
    view: View,
    is_redesigned: bool,
}

enum View {
    Products(Vec<(&'static str, u32)>),
    Checkout(String),
    Thanks,
    Orders(Vec<Order>),
}

impl Shop {
    pub async fn open() -> std::io::Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let shop = Self { address: listener.local_addr()?, books: Books::default() };
        let routes = Router::new()
            .route("/", get(products))
            .route("/checkout", get(checkout))
            .route("/thanks", get(async |State(books): State<Books>| page(&books, View::Thanks)))
            .route("/orders", get(orders).post(place_order))
            .with_state(Arc::clone(&shop.books));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(shop)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn redesign(&self) {
        self.books.lock().is_redesigned = true;
    }

    pub fn lose_orders(&self) {
        self.books.lock().loses_orders = true;
    }
}

fn page(books: &Books, view: View) -> Html<String> {
    Html(Page { view, is_redesigned: books.lock().is_redesigned }.render().expect("writing to memory cannot fail"))
}

async fn products(State(books): State<Books>, Query(params): Params) -> Html<String> {
    let wanted = params.get("q").map(|text| text.to_lowercase()).unwrap_or_default();
    page(
        &books,
        View::Products(PRODUCTS.into_iter().filter(|(name, _)| name.to_lowercase().contains(&wanted)).collect()),
    )
}

async fn checkout(State(books): State<Books>, Query(mut params): Params) -> Html<String> {
    page(&books, View::Checkout(params.remove("product").unwrap_or_default()))
}

async fn orders(State(books): State<Books>) -> Html<String> {
    let orders = books.lock().orders.clone();
    page(&books, View::Orders(orders))
}

async fn place_order(State(books): State<Books>, Form(order): Form<Order>) -> Redirect {
    let mut ledger = books.lock();
    if !ledger.loses_orders {
        ledger.orders.push(order);
    }
    Redirect::to("/thanks")
}
