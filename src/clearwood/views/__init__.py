"""Pictures, reports and notebook display."""
