# Adds a user to Django's admin for each row of users.csv. README.md beside this file sets the site up.
name: django-add-users
url: http://127.0.0.1:8000/admin/auth/user/add/
key: username # loading the file again adds nobody twice
login:
  name: django
  url: http://127.0.0.1:8000/admin/login/
  check: {text: Log out}
  exclusive: true # SQLite takes one writer at a time
  steps:
    - {fill: {label: Username}, value: admin}
    - {fill: {label: Password}, value: "{{secret.django-admin}}"}
    - {click: {role: button, name: Log in}, reject: Please enter the correct}
reject: Please correct the error
steps:
  - {fill: {label: Username}, value: "{{username}}"}
  - {fill: {label: Password}, value: "{{secret.django-first}}"}
  - {fill: {label: Password confirmation}, value: "{{secret.django-first}}"}
  - click: {role: button, name: Save and continue editing}
    commit: true
    expect: {text: was added successfully}
  - {fill: {label: First name}, value: "{{first_name}}"}
  - {fill: {label: Email address}, value: "{{email}}"}
  - {check: {label: Staff status}, if: {value: "{{staff}}"}}
  - click: {role: button, name: Save}
    commit: true
    expect: {text: was changed successfully}
