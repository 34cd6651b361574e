# The SQL command pages of the PostgreSQL manual, taught by three examples. The README has the steps.
name: sql-commands
url: http://127.0.0.1:8711/{{page}}
extract: The SQL command and its one-line purpose
schema:
  type: object
  required: [command, purpose]
  properties:
    command: {type: string}
    purpose: {type: string}
rate: 50/s
examples:
  - url: http://127.0.0.1:8711/sql-abort.html
    data: {command: ABORT, purpose: abort the current transaction}
  - url: http://127.0.0.1:8711/sql-createtable.html
    data: {command: CREATE TABLE, purpose: define a new table}
  - url: http://127.0.0.1:8711/sql-select.html
    data: {command: SELECT, purpose: retrieve rows from a table or view}
