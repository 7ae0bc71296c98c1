# Ruby's threads, fibers, collector, processes, signals, sockets and extensions.
require "digest"
require "etc"
require "json"
require "socket"
require "timeout"
require "zlib"

rows = Array.new(4) { |n| Thread.new { Array.new(30_000) { |i| { "id" => i * n, "name" => "row #{i}" } } } }.map(&:value)
GC.compact
puts Digest::SHA256.hexdigest(Zlib.inflate(Zlib.deflate(JSON.generate(rows))))

fibers = Array.new(500) { |n| Fiber.new { loop { Fiber.yield(("x" * (n * 10)).size) } } }
puts Array.new(5) { fibers.sum(&:resume) }.inspect

def descend(depth) = descend(depth + 1) + 1
begin
  descend(0)
rescue SystemStackError => e
  puts e.class
end

reader, writer = IO.pipe
child = fork do
  writer.puts Array.new(100_000, &:to_s).join.size
  exit 3
end
puts reader.gets, Process.wait2(child).last.exitstatus, `echo from a shell`
p system("/nonexistent")

signals = Queue.new
%w[USR1 USR2 TERM].each do |name|
  trap(name) { signals << name }
  Process.kill(name, Process.pid)
  puts signals.pop
end

begin
  Timeout.timeout(0.05) { sleep }
rescue Timeout::Error => e
  puts e.class
end

server = TCPServer.new("127.0.0.1", 0)
Thread.new { server.accept.then { |peer| peer.puts(peer.gets.upcase) } }
TCPSocket.open("127.0.0.1", server.addr[1]) do |client|
  client.puts "over loopback"
  puts client.gets
end
p Addrinfo.tcp("127.0.0.1", 22).getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)
puts Etc.getpwnam("guest").dir
