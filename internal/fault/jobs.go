package fault

// Codes that the queue gives.
var (
	Canceled = define("canceled",
		"The job was canceled.",
		"To run it after all, use `rote retry --canceled`.")
	WorkerLost = define("worker_lost",
		"The worker died or stopped answering. A job fails with this only if that happens again and again, and is in doubt if it had begun its commit step.",
		"For a job in doubt, look at the site and use `rote resolve`. For a failed one, look at the workers' logs and memory.")
	JobTimeout = define("job_timeout",
		"An attempt worked for longer than ROTE_JOB_TIMEOUT at a stretch.",
		"Split the task into smaller jobs, or raise ROTE_JOB_TIMEOUT.")
	Duplicate = define("duplicate",
		"Another job has the same row or the same value in the task's `key` column, and is in doubt or was sent with other values.",
		"Nothing was sent for this row. Resolve the other job and retry this one, or give the row a key of its own.")
	NotDone = define("not_done",
		"The job was in doubt, and was then found not to have taken effect.",
		"Retry it.")
	Unstorable = define("unstorable",
		"The result is past the limit on size, or the database refused it.",
		"Ask for less from each page.")
)
