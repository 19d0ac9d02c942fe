//! The real binary, in a temporary project, against a real browser and a server on loopback.
#![cfg(unix)]

mod support;

mod areas;
mod audit;
mod automations;
mod commands;
mod expectations;
mod export;
mod faults;
mod gauntlet;
mod hard_pages;
mod headed;
mod healing;
mod install;
mod locators;
mod mail;
mod mcp;
mod models;
mod network;
mod openapi;
mod people;
mod playwright;
mod proof;
mod recording;
mod reports;
mod reuse;
mod running;
mod screenshots;
mod secrets;
mod shield;
mod starting;
mod steps;
mod studio;
mod suites;
mod tables;
mod team;
mod variables;
mod vault;
mod verify;
mod versions;
