<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-sdk-parent</artifactId>
  <description>The Java SDK and the generator of its builders.</description>
  <packaging>pom</packaging>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <modules>
    <module>generator</module>
    <module>sdk</module>
    <module>cuda</module>
    <module>cli</module>
  </modules>

  <build>
    <pluginManagement>
      <plugins>
        <!-- Generates the dialects that a module's kiln.dialects names. -->
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <executions>
            <execution>
              <phase>generate-sources</phase>
              <goals>
                <goal>java</goal>
              </goals>
              <configuration>
                <mainClass>dev.kiln.internal.sdkgen.SdkGenerator</mainClass>
                <classpathScope>compile</classpathScope>
                <sourceRoot>${project.build.directory}/generated-sources/dialects</sourceRoot>
                <arguments>
                  <argument>${kiln.dialects}</argument>
                  <argument>${project.build.directory}/generated-sources/dialects</argument>
                  <argument>${project.build.directory}/dialects.stamp</argument>
                  <argument>${project.basedir}/../generator/src/main</argument>
                  <argument>${project.basedir}/../../proto/catalog/target/generated-resources</argument>
                </arguments>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The launcher's quick builds set maven.test.skip, and neither the demo nor the bundle needs these. -->
    <profile>
      <id>all-dialects</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <modules>
        <module>dialects</module>
        <module>arrow</module>
        <module>../examples/tpch</module>
        <module>tests</module>
      </modules>
    </profile>
  </profiles>
</project>
