variable "instance_ids" {
  description = "Instances to watch"
  type        = set(string)
}

variable "watch_disks" {
  type    = bool
  default = true
}
