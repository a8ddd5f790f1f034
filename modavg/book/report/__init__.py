"""What stands behind `loading`: reading a user's file for the report."""
