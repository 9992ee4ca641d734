"""/connect and /accounts, for the kinds of account that other subjects register."""
