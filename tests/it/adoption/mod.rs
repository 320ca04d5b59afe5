//! The workflows, the action and the snippets that the manual offers.
