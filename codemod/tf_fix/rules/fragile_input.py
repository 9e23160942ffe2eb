from tf_fix.rules.rule import Rule

RULE = Rule("fragile-input", "", "", lambda instance: ())
