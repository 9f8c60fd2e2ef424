"""The OpenReward environment."""
