"""Every task in every module here joins the collection. Heavy imports wait inside the tasks."""
