"""The leaderboard: which systems people prefer, by their ratings, votes and rankings."""
