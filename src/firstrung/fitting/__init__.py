"""Maximum likelihood with profile intervals. It knows no astronomy."""
