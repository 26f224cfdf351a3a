"""The workspace database: folders, saved flows, versions, drafts and run history."""
