# Reads the list of users with the same login. The examples are searches that find two of users.csv's rows each.
name: django-list-users
url: http://127.0.0.1:8000/admin/auth/user/?all=
login:
  name: django
  url: http://127.0.0.1:8000/admin/login/
  check: {text: Log out}
  steps:
    - {fill: {label: Username}, value: admin}
    - {fill: {label: Password}, value: "{{secret.django-admin}}"}
    - {click: {role: button, name: Log in}, reject: Please enter the correct}
extract: Every user in the list
schema:
  type: object
  required: [users]
  properties:
    users:
      type: array
      items:
        type: object
        required: [username, email]
        properties:
          username: {type: string}
          email: {type: string}
examples:
  - url: http://127.0.0.1:8000/admin/auth/user/?q=bjorn
    data:
      users:
        - {username: bjorn.north, email: bjorn@north.example.com}
        - {username: bjorn.south, email: bjorn@south.example.com}
  - url: http://127.0.0.1:8000/admin/auth/user/?q=chloe
    data:
      users:
        - {username: chloe.north, email: chloe@north.example.com}
        - {username: chloe.south, email: chloe@south.example.com}
  - url: http://127.0.0.1:8000/admin/auth/user/?q=dmitri
    data:
      users:
        - {username: dmitri.north, email: dmitri@north.example.com}
        - {username: dmitri.south, email: dmitri@south.example.com}
