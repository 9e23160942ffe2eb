output "alarms" {
  value = { for alarm in terraform_data.alarm : alarm.id => alarm.input }
}
