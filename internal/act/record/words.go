package record

import (
	"regexp"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/wire"
)

// word matches one of some words, or one of some signs of a script that puts no spaces between its words.
func word(words, signs string) *regexp.Regexp {
	if signs != "" {
		signs = "|" + signs
	}
	return regexp.MustCompile(`(?i)(^|[^\pL])(` + words + `)($|[^\pL])` + signs)
}

// These lists only rank what the pages and the requests show. A site in another language is recorded by that alone.
var (
	signInWord = word(`log[ _-]?[io]n|sign[ _-]?[io]n|sessions?|auth(enticate)?|sso|anmeld\pL+|einloggen|connexion|connecter|`+
		`iniciar|entrar|acceder|accedi|inloggen|logga in|logg inn|zaloguj|войти|вход`, `ログイン|登录|登入|로그인`)
	signOutWord = word(`log[ _-]?(out|off)|sign[ _-]?(out|off)|abmelden|ausloggen|(se )?déconne\pL+|cerrar sesión|salir|sair|`+
		`esci|uitloggen|logga ut|logg ut|wyloguj|выйти|выход`, `ログアウト|退出|登出|로그아웃`)
	passwordWord = regexp.MustCompile(`(?i)pass(w|phrase|code|\b|_)|pwd|secret|\bpin\b|kennwort|mot de passe|contraseña|senha|` +
		`wachtwoord|lösenord|passord|adgangskode|salasana|hasło|heslo|jelszó|şifre|parola|пароль|パスワード|密码|密碼|비밀번호`)
	codeWord = word(`codes?|otp|totp|[2m]fa|token|passcode|verification|authenticator|one-time|código|codice|kode?|код|`+
		`\pL+code`, `コード|验证码|驗證碼|인증`)
	// oneTimeWord is what marks a code outside a sign-in, where a plain "code" is a product's or a country's.
	oneTimeWord = word(`otp|totp|[2m]fa|one-time|authenticator|verification code|sms code`, "")
	savesWord   = word(`save|submit|send|create|add|insert|update|delete|remove|approve|reject|confirm|book|post|pay|publish|`+
		`register|archive|speichern|senden|anlegen|erstellen|hinzufügen|löschen|enregistrer|envoyer|créer|ajouter|supprimer|`+
		`valider|guardar|enviar|crear|añadir|eliminar|salvar|salva|invia|opslaan|spara|lagre|gem|zapisz|сохранить`,
		`保存|登録|送信|提交|저장`)
	createsWord = word(`new|add|create|neue?[rns]?|anlegen|hinzufügen|nouve\pL+|ajouter|créer|`+
		`nuev[oa]|crear|nov[oa]|nuov[oa]|nieuwe?`, `新規|新建|追加|添加`)
	opensWord = word(`edit|open|view|show|details?|change|modify|select|delete|remove|bearbeiten|öffnen|anzeigen|modifier|voir|`+
		`editar|ver|modifica|bewerken`, `編集|编辑`)
	accountWord = word(`profile?|(my )?account|konto|compte|cuenta|perfil`, "")
	resultsWord = word(`results?|search|treffer|suche|résultats?|resultados?`, "")
	leavesWord  = regexp.MustCompile(`(?i)^(close|dismiss|ok|back|home|done|cancel|return|schließen|zurück|fermer|` +
		`retour|cerrar|volver|[×✕x]$)`)
	successWord = word(`saved|added|created|updated|changed|inserted|deleted|removed|submitted|sent|stored|success\pL*|`+
		`completed?|approved|booked|recorded|registered|received|thanks?|imported|uploaded|published|confirmed|posted|placed|`+
		`archived|affected|gespeichert|erfolgreich|angelegt|erstellt|hinzugefügt|geändert|aktualisiert|gelöscht|enregistrée?s?|`+
		`ajoutée?s?|créée?s?|modifiée?s?|succès|guardad[oa]s?|cread[oa]s?|actualizad[oa]s?|éxito|correctamente|salv[oa]|`+
		`criad[oa]|sucesso|salvat[oa]|creat[oa]|opgeslagen|toegevoegd|sparad|lagret|gemt|zapisano|сохран\pL+|успешно`,
		`しました|されました|成功|已保存|되었습니다`)
	// noneFound matches the words by which a list says that it is empty, up to the first that may differ from row to row.
	noneFound = regexp.MustCompile(`(?i)(?:^|[^\pL\d.,])((?:(?:there (?:are|is|were) )?no|0|nothing|keine?|nichts|` +
		`aucune?|ning[uú]n[oa]?|sin|nenhuma?|nessun[oa]?|geen|inga|ingen|brak|нет|ничего)(?: \pL+){1,3}|` +
		`not found|nicht gefunden|見つかりません|暂无数据|没有找到)`)
	consentWord = regexp.MustCompile(`(?i)cookie|consent`)
	noticeClass = regexp.MustCompile(`(?i)alert|notice|notif|flash|toast|snack|message|success|feedback`)
	searchName  = regexp.MustCompile(`(?i)^(q|s|query|term|keywords?|.*(search|filter).*)$`)
)

var keyWord = regexp.MustCompile(`(?i)token|(api|access|private|license) ?key`)

// SecretColumn reports a column that is called as a password, a code or a key is, whose cells must not be shown.
func SecretColumn(name string) bool {
	name += " " + strings.Join(wordsOf(name), " ")
	return passwordWord.MatchString(name) || oneTimeWord.MatchString(name) || keyWord.MatchString(name)
}

// searches reports a field or a button that is plainly for searching.
func searches(e outline.Element) bool {
	if !e.Node.OK() || !e.Field() && savesWord.MatchString(e.Name) {
		return false
	}
	area := outline.Closest(e.Node, func(n dom.Node) bool { return n.Attr("role") == "search" || n.Tag() == "search" })
	return area.OK() || e.Role == "searchbox" || wire.MeansSearch(e.Name) || e.Field() && searchName.MatchString(e.FormName())
}

// isNotice reports a text that is marked or styled as a message.
func isNotice(e outline.Element) bool {
	const levels = 4
	for n, i := e.Node, 0; n.OK() && i < levels && n.Tag() != "body" && n.Tag() != "form"; n, i = n.Parent(), i+1 {
		if role := n.Attr("role"); role == "alert" || role == "status" ||
			noticeClass.MatchString(n.Attr("class")+" "+n.Attr("id")) {
			return true
		}
	}
	return false
}
