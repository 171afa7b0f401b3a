"""One module a command. Each loads torch only when it runs, so that --help is instant."""
