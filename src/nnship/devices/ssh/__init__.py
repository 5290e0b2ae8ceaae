"""The SSH link: the user's config, host keys and logins, over paramiko."""
