"""A study's recruitment panel, from launch to payment."""
