"""The reasons behind a user's choices: reflection, factors and precedents."""
