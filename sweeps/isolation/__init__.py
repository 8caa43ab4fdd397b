"""Child processes that can crash, hang or be killed without harm. Nothing here knows cells."""
