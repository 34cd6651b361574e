<?php
// Adminer with two of its own plugins: a password for SQLite, which has none, and no check for new versions.
function adminer_object() {
	$home = getenv('ADMINER_HOME');
	require_once "$home/plugins/plugin.php";
	require_once "$home/plugins/login-password-less.php";
	require_once "$home/plugins/version-noverify.php";
	return new AdminerPlugin([
		new AdminerLoginPasswordLess(password_hash(getenv('ADMINER_PASSWORD'), PASSWORD_BCRYPT, ['cost' => 4])),
		new AdminerVersionNoverify(),
	]);
}
require getenv('ADMINER_HOME') . '/adminer.php';
