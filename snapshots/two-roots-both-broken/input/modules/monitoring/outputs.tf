output "disk_alarms" {
  value = terraform_data.disk_alarm
}
